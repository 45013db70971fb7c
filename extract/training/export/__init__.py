"""Write model files and the data files that accompany them."""
