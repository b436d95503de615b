// A k6 script like any other. Only systemTags is there for Paceline: it fixes the columns of the CSV.
import { visit } from './shop.js';

export const options = {
  vus: 2,
  duration: `${__ENV.SECONDS}s`,
  systemTags: ['error_code', 'name'],
};

export default function () {
  visit(__ENV.BASE_URL);
}
