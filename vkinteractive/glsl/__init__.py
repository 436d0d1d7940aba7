"""Writes the GLSL of a dispatch: the files in shaders/, with declarations generated around them."""
