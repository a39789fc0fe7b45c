"""Several reviewers criticise a document, and code checks what they quote."""
