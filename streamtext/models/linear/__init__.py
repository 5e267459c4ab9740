"""Linear models trained by AdaGrad."""
