// Prints the body of a random graph's loop as a GPU kernel in LLVM's IR, with the counter as the work item's number.

const OPERATIONS = { add: 'add', sub: 'sub', mul: 'mul', xor: 'xor', and: 'and', shl: 'shl', sar: 'ashr' };
const COMPARISONS = { lt: 'slt', ne: 'ne' };

export const LLVM_PRELUDE = 'target triple = "amdgcn-amd-amdhsa"\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n';

export function llvmText(name, { header, blocks }) {
  const operand = (value) =>
    value.op === 'const' ? value.value : value.op === 'param' ? `%${value.name}` : `%v${value.id}`;
  const label = (block) => (block === header ? '%done' : `%b${block.id}`);
  function instruction({ op, args, block }) {
    const operands = args.map(operand);
    if (op === 'phi') return `phi i32 ${operands.map((each, k) => `[${each}, ${label(block.preds[k])}]`).join(', ')}`;
    if (op === 'load') return `call i32 @llvm.smax.i32(i32 ${operands[0]}, i32 0)`;
    return `${op in COMPARISONS ? `icmp ${COMPARISONS[op]}` : OPERATIONS[op]} i32 ${operands.join(', ')}`;
  }
  const body = [...blocks].slice(1).flatMap((block) => {
    const { args, targets } = block.end;
    const values = [...block.phis, ...block.instrs].filter(({ type }) => type !== 'void');
    const parts = [...args.map((arg) => `i1 ${operand(arg)}`), ...targets.map((target) => `label ${label(target)}`)];
    return [
      `b${block.id}:`,
      ...values.map((value) => `${operand(value)} = ${instruction(value)}`),
      `br ${parts.join(', ')}`,
    ];
  });
  return [
    `define amdgpu_kernel void @${name}(i32 %$0, i32 %$1) {`,
    `${operand(header.phis[0])} = call i32 @llvm.amdgcn.workitem.id.x()`,
    `br label ${label(header.end.targets[0])}`,
    ...body,
    'done:\nret void\n}\n',
  ].join('\n');
}

/** From the output of `print<uniformity>` on one function, the names of its divergent values and branching blocks. */
export function divergentIn(report) {
  const blocks = report.split('\nBLOCK ').slice(1);
  return [
    ...[...report.matchAll(/DIVERGENT: +%(v\d+) =/g)].map(([, name]) => name),
    ...blocks.filter((block) => /DIVERGENT: +br i1/.test(block)).map((block) => block.split('\n')[0]),
  ];
}
