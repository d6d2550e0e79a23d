"""What the user names as input: files, folders and archives, and telling formats apart."""
