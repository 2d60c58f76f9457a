"""Tables, plots, pictures and the HTML report."""
