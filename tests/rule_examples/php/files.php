<?php

function download(Request $request)
{
    // flagged: php.path
    readfile('/srv/files/' . $_GET['name']);
    // flagged: php.path
    response()->download(storage_path('files/' . $request->input('name')));
    // safe: php.path
    readfile('/srv/files/' . basename($_GET['name']));
    // safe: php.path
    file_get_contents('https://api.example.com/items/' . $_GET['name']);
    $path = realpath('/srv/files/' . $_GET['name']);
    if (!str_starts_with($path, '/srv/files/')) {
        return;
    }
    // safe: php.path
    unlink($path);
}

function upload()
{
    $path = 'uploads/' . basename($_FILES['picture']['name']);
    // flagged: php.upload
    move_uploaded_file($_FILES['picture']['tmp_name'], $path);
    if (!in_array(pathinfo($path, PATHINFO_EXTENSION), ['png', 'jpg'], true)) {
        return;
    }
    // safe: php.upload
    move_uploaded_file($_FILES['picture']['tmp_name'], $path);
}

function parse($document, $xml)
{
    // flagged: php.xxe
    $document->loadXML($xml, LIBXML_NOENT | LIBXML_DTDLOAD);
    // safe: php.xxe
    $document->loadXML($xml, LIBXML_NONET);
}
