"""What the Packer plugin does inside Salt. It has to run on Python 3.6, the oldest that Salt 3006 accepts."""
