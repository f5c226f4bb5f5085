"""Small SARIF logs to import."""


def result(message="Formatted query.", *, rule="sql", path="app.py", line=6, code=None, **more):
    region = {"startLine": line} | ({"snippet": {"text": code}} if code else {})
    place = {"physicalLocation": {"artifactLocation": {"uri": path}, "region": region}}
    return {"ruleId": rule, "level": "error", "message": {"text": message}, "locations": [place], **more}


def advisory(name, package, version="1.2.0", **place):
    message = f"Package: {package}\nInstalled Version: {version}\nVulnerability {name}\nSeverity: HIGH"
    return result(message, rule=name, **{"path": "acme/shop", "line": 1} | place)


def log_of(*results):
    return {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Tool"}}, "results": list(results)}]}
