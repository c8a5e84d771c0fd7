import { CPU_TARGETS } from '../language/oracle.js';
import { checkMathFunctions } from './checks.js';
import { kernelEvaluator } from './kernel-evaluator.js';

for (const target of CPU_TARGETS) {
  for (const precision of ['exact', 'fast64', 'fast32']) checkMathFunctions(kernelEvaluator(precision, target), 2000);
}
