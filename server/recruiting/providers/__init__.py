"""The provider interface, and one module for each provider."""
