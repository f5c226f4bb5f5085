sources:
  - pattern: flask.request.args
