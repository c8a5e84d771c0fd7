import { checkMathFunctions } from './checks.js';
import { kernelEvaluator } from './kernel-evaluator.js';

checkMathFunctions(kernelEvaluator('exact', 'auto'));
checkMathFunctions(kernelEvaluator('fast32', 'wasm'));
