import { split } from './split.mjs';

const [amount, people] = process.argv.slice(2).map(Number);
if (!(amount >= 0 && Number.isInteger(people) && people > 0)) {
  console.error('Usage: node cli.mjs <amount> <people>');
  process.exit(2);
}

const money = (cents) => (cents / 100).toFixed(2);
const shares = split(Math.round(amount * 100), people);
console.log(`${shares.map(money).join(' + ')} = ${money(shares.reduce((sum, share) => sum + share))}`);
