from flask import request


@app.put("/profile")
def update_profile():
    # flagged: python.mass-assignment
    Profile(**request.json)
    for name, value in request.json.items():
        # flagged: python.mass-assignment
        setattr(current_user, name, value)
    # safe: python.mass-assignment
    Profile(**{"city": request.json["city"]})
    # flagged: python.role-from-request
    role = request.json.get("role")
    # safe: python.role-from-request
    city = request.json.get("city")


class AccountForm(forms.ModelForm):
    class Meta:
        model = User
        # flagged: python.all-user-fields
        fields = "__all__"


class NameForm(forms.ModelForm):
    class Meta:
        model = User
        # safe: python.all-user-fields
        fields = ["first_name"]


def read_cookies():
    # flagged: python.trusted-cookie
    request.cookies.get("user_id")
    # safe: python.trusted-cookie
    request.cookies.get("theme")


@app.delete("/invoices/<int:invoice_id>")
@login_required
def delete_invoice(invoice_id):
    # flagged: python.idor
    db.session.delete(Invoice.query.get(invoice_id))


@login_required
def show_invoice(request, pk):
    # safe: python.idor
    invoice = Invoice.objects.get(pk=pk)
    if invoice.customer != request.user:
        raise Http404


@app.get("/admin/invoices")
# flagged: python.open-admin-route
def list_invoices():
    return export_invoices()


@app.get("/admin/customers")
@admin_required
# safe: python.open-admin-route
def list_customers():
    return export_customers()


@app.get("/orders/{order_id}")
def show_order(order_id: int, current_user: User = Depends(get_current_user)):
    # flagged: python.idor
    return db.query(Order).filter(Order.id == order_id).first()


@app.get("/receipts/{receipt_id}")
def show_receipt(receipt_id: int, current_user: User = Depends(get_current_user)):
    # safe: python.idor
    receipt = db.query(Receipt).filter(Receipt.id == receipt_id).first()
    if receipt.buyer_id == current_user.id:
        return receipt


@app.post("/drafts/<int:draft_id>/delete")
@login_required
def delete_draft(draft_id):
    # flagged: python.idor
    cursor.execute("DELETE FROM drafts WHERE id = ?", (draft_id,))


@app.post("/letters/<int:letter_id>/delete")
@login_required
def delete_letter(letter_id):
    # safe: python.idor
    cursor.execute("DELETE FROM letters WHERE id = ? AND author = ?", (letter_id, session["user"]))


def read_headers():
    # flagged: python.trusted-header
    request.headers.get("X-Role")
    # safe: python.trusted-header
    request.headers.get("Accept")
