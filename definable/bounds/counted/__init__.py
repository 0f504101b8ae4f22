"""The routes that count regions in parameter space, from degrees alone."""
