<?php

function body_of_request() {
    // safe: php.path
    return json_decode(file_get_contents('php://input'), true);
}

function escaped($link) {
    $id = mysqli_real_escape_string($link, $_GET['id']);
    // safe: php.sql-unquoted-value
    mysqli_query($link, "SELECT * FROM notes WHERE id = '$id'");
    // flagged: php.sql-unquoted-value
    mysqli_query($link, "DELETE FROM notes WHERE id = $id");
}

function fetch_page($handle) {
    // flagged: php.ssrf
    curl_setopt_array($handle, [CURLOPT_URL => $_GET['url']]);
}

function list_named_request() {
    $request = default_filters();
    // safe: php.regex
    preg_match($request[0], 'text');
}

class DocumentController {
    public function show(Request $request, Connection $connection) {
        // flagged: php.sql
        $connection->fetchOne('SELECT 1 FROM notes WHERE id = ' . $request->get('id'));
        // flagged: php.sql
        DB::connection('reports')->select('SELECT * FROM notes WHERE id = ' . $request->id);
        // flagged: php.path
        Storage::download('documents/' . $request->query('name'));
        // flagged: php.path
        $this->file('/srv/' . $request->query->get('name'));
        // flagged: php.upload
        $upload->storeAs('public/photos', $upload->getClientOriginalName());
    }
}

function fetch_checked() {
    $url = $_GET['url'];
    if (!empty($url) && is_safe_url($url)) {
        // safe: php.ssrf
        curl_init($url);
    }
}

function keep_for_scanning($upload, $tempFolder) {
    // safe: php.upload
    $upload->move($tempFolder, $upload->getClientOriginalName());
    // flagged: php.upload
    $upload->move(public_path('photos'), $upload->getClientOriginalName());
}

function checked_second($link) {
    $column = $_GET['column'];
    if ($column && in_array($column, COLUMNS, true)) {
        // safe: php.sql
        mysqli_query($link, "SELECT $column FROM notes");
    }
    // flagged: php.sql
    mysqli_query($link, "SELECT $column FROM labels");
}

function refused_second($link) {
    $column = $_GET['column'];
    if (empty($column) || !in_array($column, COLUMNS, true)) {
        return;
    }
    // safe: php.sql
    mysqli_query($link, "SELECT $column FROM notes");
}

function search_words($text) {
    // safe: php.regex
    preg_match('/' . implode('|', array_map('preg_quote', $_GET['words'])) . '/', $text);
}
