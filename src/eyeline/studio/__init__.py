"""The local web app: a page for each job, over the same functions as the commands."""
