import { split } from './split.mjs';

const bills = [
  { cents: 9000, people: 3 },
  { cents: 10000, people: 3 },
  { cents: 1999, people: 4 },
];

for (const { cents, people } of bills) {
  const paid = split(cents, people).reduce((sum, share) => sum + share);
  console.log(`${paid === cents ? 'ok  ' : 'FAIL'} ${people} people pay ${paid} of ${cents} cents`);
  if (paid !== cents) process.exitCode = 1;
}
