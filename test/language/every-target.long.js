import { tryEveryTarget } from './oracle.js';
import './functions.test.js';
import './objects.test.js';
import './outer-data.test.js';
import './packages.test.js';
import '../promise/control-flow.test.js';
import '../promise/exact.test.js';
import '../promise/fast.test.js';
import '../promise/reductions.test.js';

tryEveryTarget();
