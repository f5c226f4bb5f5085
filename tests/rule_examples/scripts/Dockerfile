FROM debian:12
# flagged: scripts.download-and-run
RUN curl -fsSL https://example.com/install.sh \
    | sudo -E bash -
# flagged: scripts.download-over-http
RUN wget -qO- http://example.com/install.sh | sh
# safe: scripts.download-and-run, scripts.download-over-http
RUN curl -fsSL https://example.com/tool.tar.gz | sha256sum
# flagged: scripts.unsigned-packages
RUN apt-get install -y --allow-unauthenticated tool
# safe: scripts.unsigned-packages
RUN apt-get install -y tool
# flagged: scripts.world-writable
RUN chmod -R 777 /srv/app
# safe: scripts.world-writable
RUN chmod 755 /srv/app
# flagged: scripts.insecure-repository
RUN pip install --index-url http://packages.example.com/simple tool
# safe: scripts.insecure-repository
RUN pip install --index-url https://packages.example.com/simple tool
