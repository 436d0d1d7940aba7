"""The one layer that calls Vulkan and shaderc. Importing it loads neither."""
