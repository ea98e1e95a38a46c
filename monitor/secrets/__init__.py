"""The operator's secrets.

secret      a reference to one, resolved at the moment of use
detection   which values, words of a command and parts of a URL are secrets
masking     taking them out of what a target sends back
addresses   what may be shown of a command or a URL
"""
