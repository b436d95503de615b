# Shoppers log in over TLS, fill a cart and order, with no code. The run starts an nginx that plays the shop.
#
#   SHOP_TOKEN=$(openssl rand -hex 16) paceline run examples/shop/benchmark.yaml
#
# A local run needs nginx and openssl on the PATH. On a cluster, the token comes from a Secret:
#
#   kubectl create secret generic shop --from-literal=token=$(openssl rand -hex 16)
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata:
  name: shop
spec:
  include: [shop.sh]
  workers:
    pod:
      env: &token
        - {name: SHOP_TOKEN, valueFrom: {secretKeyRef: {name: shop, key: token}}}
  systems:
    - name: shop
      image: nginx:1.28
      port: 8443
      ports: {app: 8080}
      pod: {env: *token}
      command:
        - sh
        - $(PACELINE_WORKDIR)/files/shop.sh
        - $(system.path)
        - $(system.bind):$(system.port)
        - $(system.host):$(system.ports.app)
  rounds:
    - label: shoppers
      txDuration: 10s
      users: 50
      rampUp: 2s
      thinkTime: {min: 200ms, max: 600ms}
      workload:
        module: paceline_sdk.http:Journey
        arguments:
          baseUrl: https://$(systems.shop.host):$(systems.shop.port)
          # This shop makes itself a new certificate at each start. For a real one, leave this out or set ca.
          insecureSkipVerify: true
          data: users.csv
          steps:
            - name: login
              url: /login
              headers: {Authorization: Bearer $(env.SHOP_TOKEN)}
              form: {user: $(data.name), password: $(data.password)}
              expect: {user: $(data.name)}
              extract: {cart: cart.id}
            - name: search
              url: /search
              query: {q: $(data.wish)}
              extract: {item: "items[0].id"}
              think: 100ms
            - name: add
              url: /carts/$(vars.cart)
              body: {item: $(vars.item), quantity: 1}
              expectStatus: 201
              expect: {total: 1}
            - name: order
              method: POST
              url: /carts/$(vars.cart)/order
              expect: {state: paid, cart: $(vars.cart)}
      thresholds: [login.p95 < 300ms, failed == 0]
