<?php

// Answers every request that WordPress would send, such as its update checks, without a network.

add_filter('pre_http_request', fn() => [
    'response' => ['code' => 503, 'message' => 'Offline'],
    'headers' => [],
    'cookies' => [],
    'body' => '',
]);
