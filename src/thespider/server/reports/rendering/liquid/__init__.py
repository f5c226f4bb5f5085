"""The LiquidJS dialect, on python-liquid. Only a renderer process imports this."""
