"""What a target has lately scored, against which a new score is judged."""

USUAL_SCORE = 0.7
EASE_POWER = 0.4
EASE_RATE = 0.03
RECENT_RATE = 0.25
DROP_BELOW = 0.8
"""Of the recent scores. Updating at smaller drops too teaches the layers their own mistakes."""


class Scores:
    def __init__(self) -> None:
        self._usual = self._recent = USUAL_SCORE

    @property
    def scale(self) -> float:
        """A hard target scores low even when it is held, so its scores are raised."""
        return float((USUAL_SCORE / self._usual) ** EASE_POWER)

    def note_learned(self, scaled: float) -> None:
        self._usual += EASE_RATE * (scaled / self.scale - self._usual)

    def has_dropped(self, scaled: float) -> bool:
        return bool(scaled / self.scale < DROP_BELOW * self._recent)

    def note_searched(self, scaled: float) -> None:
        self._recent += RECENT_RATE * (scaled / self.scale - self._recent)
