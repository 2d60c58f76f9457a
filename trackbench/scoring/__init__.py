"""From stored boxes to scores and their uncertainty. No tracker runs and no frame is opened."""
