// Prices Asian and European options by Monte Carlo: npx tsx examples/price-options.ts examples/data/options.csv
import { kernel, parallel, random } from 'lanewise';
import { fail, readCommandLine } from './support/command.ts';
import { numberAt, type Row, readTable, type Table } from './support/table.ts';

interface Option {
  name: string;
  isCall: boolean;
  spot: number;
  strike: number;
  years: number;
  rate: number;
  volatility: number;
  /** The payoff is on the mean price at this many evenly spaced dates. One date makes a European option. */
  fixings: number;
}

/** Box and Muller's transform. A draw depends on its index alone, so lanes and threads do not change it. */
function normal(seed: number, index: number): number {
  return Math.sqrt(-2 * Math.log(1 - random(seed, 2 * index))) * Math.cos(2 * Math.PI * random(seed, 2 * index + 1));
}

const price = kernel((option: Option, paths: number, seed: number) => {
  const { isCall, spot, strike, years, rate, volatility, fixings } = option;
  const drift = ((rate - 0.5 * volatility ** 2) * years) / fixings;
  const shock = volatility * Math.sqrt(years / fixings);
  let sum = 0;
  let sumOfSquares = 0;
  for (const path of parallel(paths)) {
    let level = spot;
    let mean = 0;
    for (let fixing = 0; fixing < fixings; fixing++) {
      level *= Math.exp(drift + shock * normal(seed, path * fixings + fixing));
      mean += level / fixings;
    }
    const payoff = Math.max(isCall ? mean - strike : strike - mean, 0);
    sum += payoff;
    sumOfSquares += payoff * payoff;
  }
  const discount = Math.exp(-rate * years);
  const variance = Math.max(sumOfSquares / paths - (sum / paths) ** 2, 0);
  return { value: (discount * sum) / paths, standardError: discount * Math.sqrt(variance / (paths - 1)) };
});

function readOption(table: Table, row: Row): Option {
  const names = table.header.cells.map((cell) => cell.toLowerCase());
  const column = (name: string) => {
    const count = names.filter((candidate) => candidate === name).length;
    if (count !== 1) fail(`${table.header.place}: the header needs one column named ${name}, and has ${count}`);
    return names.indexOf(name);
  };
  const number = (name: string, isValid: (value: number) => boolean, wanted: string) => {
    const value = numberAt(table, row, column(name));
    return isValid(value) ? value : fail(`${row.place}: ${name} is ${value}, but must be ${wanted}`);
  };
  const positive = (name: string) => number(name, (value) => value > 0, 'above 0');

  const type = row.cells[column('type')].toLowerCase();
  if (type !== 'call' && type !== 'put') fail(`${row.place}: type is "${type}", but must be call or put`);
  return {
    name: row.cells[column('name')],
    isCall: type === 'call',
    spot: positive('spot'),
    strike: positive('strike'),
    years: positive('years'),
    rate: number('rate', (value) => Math.abs(value) < 1, 'a fraction, such as 0.05 for 5%'),
    volatility: number('volatility', (value) => value >= 0 && value <= 3, 'a fraction up to 3, such as 0.2 for 20%'),
    fixings: number('fixings', (value) => Number.isInteger(value) && value > 0, 'a whole number above 0'),
  };
}

const { operands, options } = readCommandLine(['OPTIONS.csv'], {
  paths: { default: 1_000_000, min: 2, max: 1e9, integer: true },
  seed: { default: 1, min: 0, max: 2 ** 31 - 1, integer: true },
});
const table = readTable(operands[0]);
for (const option of table.rows.map((row) => readOption(table, row))) {
  const { value, standardError } = price(option, options.paths, options.seed);
  console.log(`${value.toFixed(4).padStart(10)} ± ${standardError.toFixed(4)}  ${option.name}`);
}
