"""One author drafts, reviewers criticise, the person settles conflicts, and the design is settled by V3."""
