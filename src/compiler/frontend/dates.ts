import type { BuiltIn, BuiltIns } from './built-ins.ts';
import { answerFor } from './texts.ts';

/** The getters of dates from outside the loop, which each launch calls in the loop's place. */
export const dateMethods = (): BuiltIns =>
  Object.getOwnPropertyNames(Date.prototype)
    .filter((name) => /^(get|valueOf)/.test(name))
    .map((name) => {
      const getter: (this: Date) => number = Reflect.get(Date.prototype, name);
      const read: BuiltIn = (t, _, date) =>
        date.kind === 'host' || date.kind === 'row'
          ? answerFor(t, date, name, (each: Date) => getter.call(each))
          : undefined;
      return [getter, read];
    });
