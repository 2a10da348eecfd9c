"""The rig's own machine as the host's reference, which is run beside any bench."""
