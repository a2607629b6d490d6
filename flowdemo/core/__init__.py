"""The mathematics of flow matching, for data of any shape. Time runs from noise (0) to data (1)."""
