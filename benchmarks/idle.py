from trackbench import Box, Frame, Tracker


class Idle(Tracker):
    """Does nothing, so that only the harness is measured."""

    deterministic = True

    def init(self, frame: Frame, box: Box) -> None:
        self.box = box

    def update(self, frame: Frame) -> Box:
        return self.box
