"""Alembic runs this, on the connection that `upgrade` gave it."""

from alembic import context

from eyeline.store.migrations import VERSION_TABLE

if hasattr(context, "config"):  # it is not when something merely imports this file
    context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE, transactional_ddl=True)
    context.run_migrations()
