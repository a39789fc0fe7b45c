"""Each module here has a Typer `app`, whose commands join the program. They import the API late."""
