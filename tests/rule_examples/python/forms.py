from flask import Flask, request, session

app = Flask(__name__)


@app.post("/email")
@login_required
# flagged: python.forgeable-form
def change_email():
    set_email(session["user"], request.form["email"])


@app.post("/password")
@login_required
# safe: python.forgeable-form
def change_password():
    replace(session["user"], request.form["old_password"], request.form["new_password"])
