"""Training, testing and prediction on top of mmengine."""
