"""What this program calls itself."""

NAME = "xenia-monitor"
VERSION = "0.1.0"
