"""One module for each subject of the API, with a typed method for each endpoint that we call.

A reply is the server's JSON as it came. Its type is declared and not checked, so that older and newer servers work.
"""
