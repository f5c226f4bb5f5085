<?php

class PreviewController {
    public function __construct(private NoPrivateNetworkHttpClient $client) {}

    public function show(Request $request) {
        // safe: php.ssrf
        return $this->client->request('GET', $request->get('url'));
    }
}
