import { sleep } from 'k6';
import http from 'k6/http';

// The tag `name` becomes the operation's name. Without it, k6 uses the URL.
export function visit(base) {
  http.post(`${base}/login`, { user: `user${__VU}` }, { tags: { name: 'login' } });
  for (let page = 0; page < 3; page++) {
    http.get(`${base}/items/${Math.floor(Math.random() * 1000)}`, { tags: { name: 'item' } });
  }
  sleep(0.02);
}
