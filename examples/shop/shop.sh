#!/bin/sh
# A make-believe shop in nginx. The arguments are a folder, the address for TLS, and an inner address.
set -eu
for program in openssl nginx; do
  command -v $program >/dev/null || { echo "the shop needs $program, which is not on the PATH" >&2; exit 127; }
done
cd "$1"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=shop \
  -keyout key.pem -out certificate.pem
sed "s|@OUTER@|$2|; s|@INNER@|$3|" >nginx.conf <<'END'
daemon off;
pid nginx.pid;
events { worker_connections 4096; }
http {
  access_log off;
  default_type application/json;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;

  # nginx can look at a request's body only when it passes the request on, so the shop has two servers.
  server {
    listen @OUTER@ ssl;
    ssl_certificate certificate.pem;
    ssl_certificate_key key.pem;
    location / {
      proxy_pass http://app;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
      proxy_set_header X-Body $request_body;
    }
  }
  upstream app { server @INNER@; keepalive 64; }

  # Like a real shop, it takes a body's fields in any order.
  map $http_x_body $login { "~^(?=.*\bpassword=made-up-\d).*\buser=(\w+)" $1; }
  map $http_x_body $is_in_stock { '~^(?=.*"item":7[,}]).*"quantity":1[,}]' 1; }
  map "$cookie_session $uri" $owns_cart { "~^(\w+) /carts/cart-of-\1(/|$)" 1; }
  server {
    listen @INNER@;
    absolute_redirect off;
    location = /login {
      include token.conf;
      if ($login = "") { return 403; }
      add_header Set-Cookie "session=$login; Path=/; Secure; HttpOnly";
      return 303 /account;
    }
    location = /account {
      if ($cookie_session = "") { return 401; }
      return 200 '{"user": "$cookie_session", "cart": {"id": "cart-of-$cookie_session"}}';
    }
    location = /search {
      if ($args !~ "^q=[^&]+$") { return 400; }
      return 200 '{"items": [{"id": 7}, {"id": 9}]}';
    }
    location ~ ^/carts/([\w-]+)/order$ {
      set $cart $1;
      if ($owns_cart = "") { return 403; }
      return 200 '{"state": "paid", "cart": "$cart"}';
    }
    location /carts/ {
      if ($owns_cart = "") { return 403; }
      if ($is_in_stock = "") { return 400; }
      return 201 '{"total": 1}';
    }
  }
}
END
cat >token.conf <<END
if (\$http_authorization != "Bearer ${SHOP_TOKEN:?is not set}") { return 401; }
END
exec nginx -p "$1" -c nginx.conf -e stderr
