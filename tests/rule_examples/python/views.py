from flask import request

import storage


@app.get("/authors/<name>")
def author(name):
    return {"notes": storage.notes_by(name), "drafts": storage.drafts_titled(request.args["title"])}
