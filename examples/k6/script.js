// A k6 script like any other. Nothing in it is there for Paceline.
import { visit } from './shop.js';

export const options = {
  vus: 2,
  duration: `${__ENV.SECONDS}s`,
};

export default function () {
  visit(__ENV.BASE_URL);
}
