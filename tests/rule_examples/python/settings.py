import os
import ssl

# flagged: python.debug
DEBUG = True
# safe: python.debug
DEBUG = os.environ.get("DEBUG") == "1"
# flagged: python.any-host
ALLOWED_HOSTS = ["*"]
# safe: python.any-host
ALLOWED_HOSTS = ["notes.example.com"]
# flagged: python.signing-key
SECRET_KEY = os.environ.get("SECRET_KEY", "notes")
# safe: python.signing-key
SECRET_KEY = os.environ["SECRET_KEY"]
# flagged: python.pickled-session
SESSION_SERIALIZER = "django.contrib.sessions.serializers.PickleSerializer"
# safe: python.pickled-session
SESSION_SERIALIZER = "django.contrib.sessions.serializers.JSONSerializer"
# flagged: python.no-password-rules
AUTH_PASSWORD_VALIDATORS = []
# safe: python.no-password-rules
AUTH_PASSWORD_VALIDATORS = [{"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"}]
# flagged: python.csrf-off
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    # "django.middleware.csrf.CsrfViewMiddleware",
]
# safe: python.csrf-off
MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.csrf.CsrfViewMiddleware"]


class DevelopmentConfig(Config):
    # safe: python.debug
    DEBUG = True
    # safe: python.cookie-secure
    SESSION_COOKIE_SECURE = False


# flagged: python.debug
app.run(debug=True)
# flagged: python.graphql-console
GraphQLView.as_view("graphql", graphiql=True)
# safe: python.graphql-console
GraphQLView.as_view("graphql", graphiql=False)

# flagged: python.cors
app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_credentials=True)
# flagged: python.cors
CORS(app, supports_credentials=True)
# safe: python.cors, python.cors-any-origin
CORS(app, origins=["https://notes.example.com"], supports_credentials=True)
# flagged: python.cors-any-origin
CORS(app)

# flagged: python.tls-unverified
context.verify_mode = ssl.CERT_NONE
# safe: python.tls-unverified
context.verify_mode = ssl.CERT_REQUIRED


def remember(response, value):
    # flagged: python.cookie-httponly
    response.set_cookie("session", value)
    # flagged: python.cookie-secure
    response.set_cookie("session", value, httponly=True)
    # safe: python.cookie-httponly, python.cookie-secure
    response.set_cookie("session", value, httponly=True, secure=True)
    # safe: python.cookie-httponly
    response.set_cookie("theme", value)


# flagged: python.csrf-exempt
@csrf_exempt
def change_email(request):
    request.user.email = request.POST["email"]


# safe: python.csrf-exempt
@csrf_exempt
def receive_payment(request):
    check_signature(request)


def add_headers(response):
    # flagged: python.protection-off
    response.headers["X-Frame-Options"] = "ALLOWALL"
    # safe: python.protection-off
    response.headers["X-Frame-Options"] = "DENY"


# flagged: python.csrf-commented-out
# CSRFProtect(app)
# safe: python.csrf-commented-out
CSRFProtect(app)


# safe: python.csrf-exempt
@csrf_exempt
def count_visit(request, code):
    add_visit(code)
