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
# flagged: scripts.download-then-run
RUN curl -fsSL -o /tmp/setup.sh https://example.com/setup \
    && chmod +x /tmp/setup.sh \
    && /tmp/setup.sh
# flagged: scripts.download-then-run
RUN wget https://example.com/get-tool.py && python3 get-tool.py
# safe: scripts.download-then-run
RUN curl -fsSLo checked.sh https://example.com/setup \
    && echo "$SUM checked.sh" | sha256sum -c \
    && sh checked.sh
# flagged: scripts.add-over-http
ADD http://example.com/tool /usr/local/bin/tool
# safe: scripts.add-over-http
ADD --checksum=sha256:$SUM http://example.com/tool /usr/local/bin/tool
# flagged: scripts.fixed-root-password
RUN echo 'root:screencast' | chpasswd
# safe: scripts.fixed-root-password
RUN echo "root:$PASSWORD" | chpasswd
