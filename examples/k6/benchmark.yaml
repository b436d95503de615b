# A k6 script on three workers, with one set of percentiles. A local run needs k6 and nginx on the PATH.
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: k6
spec:
  include: ["*.js"]
  workerParameters: {seconds: 10}
  systems:
    - name: web
      image: nginx:1.28
      port: 8080
      readiness: {http: /items/0}
      # nginx takes its port only from a file, so a shell writes one. $0 is the folder and $1 the address.
      command:
        - sh
        - -c
        - |
          cd "$0" && cat >nginx.conf <<END && exec nginx -p "$0" -c nginx.conf -e stderr
          daemon off;
          pid nginx.pid;
          events {}
          http {
            access_log off;
            client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
            uwsgi_temp_path temp; scgi_temp_path temp;
            server {
              listen $1;
              location = /login { return 204; }
              location /items/ { return 200 "an item"; }
            }
          }
          END
        - $(system.path)
        - $(system.bind):$(system.port)
  rounds:
    - label: shop
      requiredWorkers: 3
      image: grafana/k6:1.2.3
      command:
        - k6
        - run
        - --quiet
        - --no-usage-report
        - --address=  # no REST API, whose port workers on one machine would share
        - --env=BASE_URL=http://$(systems.web.host):$(systems.web.port)
        - --env=SECONDS=$(workerParameters.seconds)
        - --out=csv=fileName=$(artifacts.path)/k6.csv.gz,timeFormat=unix_milli
        - script.js
      latencies: {files: k6.csv.gz, format: k6}
      metrics:
        - {name: iterations, regex: '^ +iterations\.+: (\d+)', merge: sum, better: higher}
      thresholds: [p99 < 200ms, login.p95 < 100ms, errorRate < 0.1%]
