"""Work through a folder so that the job can be resumed, and spread over processes or machines.

Whoever does a file, here or elsewhere, appends its rows and then a receipt to a part in the job's workspace. The result
is put together from receipts alone, in the folder's order, so it does not matter when or where each was written.
"""
