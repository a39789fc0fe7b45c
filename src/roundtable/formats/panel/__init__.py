"""The persona panel: three or four personas discuss a topic under a neutral moderator."""
