// Commuted forms, found by asking LLVM to commute made-up instructions and looking at what it did.

#include "importer.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Support/Regex.h"

#include <optional>

namespace {

// Opcodes that a probe would describe wrongly or that are not worth a line.
const std::map<Triple::ArchType, const char *> Skipped = {
    // Lanes or halves are selected for one operand only, partly by bits of the other's modifiers.
    {Triple::amdgcn, "_dpp|_sdwa|16_e64|16_.*_e64|_t16|_fake16|^V_PK_|_MIX|^V_DOT|^V_DUAL_|^V_CMPS|_nosdst"},
    // The two double shifts set different flags. LLVM commutes APX's conditional moves without inverting the condition.
    {Triple::x86_64, "^SH[LR]D|^CFCMOV"}};

// Opcodes whose last operand is a condition or a selector, and how many values it has.
const std::pair<const char *, int> Conditions[] = {{"^CMOV[0-9]+rr", 16}, {"^CMP[PS][SD]rri$", 8},
                                                   {"^BLENDPSrri$", 16}, {"^BLENDPDrri$", 4}};

struct Outcome {
  unsigned opcode;
  std::vector<int64_t> immediates; // by operand index, 0 for a register
};

class Prober {
public:
  Prober(Machine &m, unsigned opcode) : m(m), desc(m.instrs->get(opcode)) {}

  bool isRegister(unsigned index) const { return m.operandClass(desc, index); }
  bool isValue(unsigned index) const { return isRegister(index) && !isAddress(index); }

  // The record for a swap of two operands, if one record can describe it.
  std::optional<std::string> form(unsigned first, unsigned second) {
    std::vector<int64_t> values(desc.getNumOperands());
    for (unsigned index = 0; index < values.size(); ++index)
      values[index] = isRegister(index) ? 0 : index;
    for (auto [pattern, count] : Conditions)
      if (Regex(pattern).match(m.opcodeName(desc.getOpcode())))
        return conditionalForm(first, second, values, count);

    std::optional<Outcome> outcome = commute(first, second, values);
    if (!outcome)
      return {};
    Words swaps;
    for (unsigned index = 0; index < values.size(); ++index) {
      uint64_t from = outcome->immediates[index];
      if (isRegister(index) || from == index)
        continue;
      if (from >= values.size() || outcome->immediates[from] != index)
        return {};
      if (index < from)
        swaps.push_back("(" + std::to_string(index) + ", " + std::to_string(from) + ")");
    }
    // The result must not depend on the value of any immediate.
    for (unsigned index = 0; index < values.size(); ++index)
      for (int64_t value = 0; value < 256 && !isRegister(index) && !isAddress(index); ++value) {
        std::vector<int64_t> given = values, expected = outcome->immediates;
        given[index] = expected[outcome->immediates[index]] = value;
        std::optional<Outcome> other = commute(first, second, given);
        if (!other || other->opcode != outcome->opcode || other->immediates != expected)
          return {};
      }
    return record(first, second, outcome->opcode, swaps.empty() ? "" : ", swaps: [" + join(swaps, ", ") + "]");
  }

private:
  bool isAddress(unsigned index) const { return operandInfo(desc, index).OperandType == MCOI::OPERAND_MEMORY; }

  std::string record(unsigned first, unsigned second, unsigned opcode, const std::string &more) const {
    return "(opcode: " + quote(m.opcodeName(desc.getOpcode())) + ", first: " + std::to_string(first) +
           ", second: " + std::to_string(second) + ", becomes: " + quote(m.opcodeName(opcode)) + more + ")";
  }

  std::optional<std::string> conditionalForm(unsigned first, unsigned second, std::vector<int64_t> values, int count) {
    Words changes;
    for (values.back() = 0; values.back() < count; ++values.back())
      if (std::optional<Outcome> outcome = commute(first, second, values); outcome && outcome->opcode == desc.getOpcode())
        changes.push_back(std::to_string(values.back()) + ": " + std::to_string(outcome->immediates.back()));
    if (changes.empty())
      return {};
    return record(first, second, desc.getOpcode(),
                  ", immediate: " + std::to_string(values.size() - 1) + ", values: {" + join(changes, ", ") + "}");
  }

  // On AMDGPU a vector register, which every source may be, so that legality does not hide a form.
  const TargetRegisterClass *classFor(unsigned index) const {
    const TargetRegisterClass *wanted = m.operandClass(desc, index), *first = nullptr;
    for (const TargetRegisterClass *rc : m.registers->regclasses()) {
      if (!rc->isAllocatable() || !wanted->hasSubClassEq(rc))
        continue;
      if (m.className(rc).rfind("vgpr_", 0) == 0 || m.className(rc).rfind("vreg_", 0) == 0)
        return rc;
      first = first ? first : rc;
    }
    return first ? first : wanted;
  }

  // Fails unless the two registers, and no others, change places.
  std::optional<Outcome> commute(unsigned first, unsigned second, const std::vector<int64_t> &values) {
    MachineFunction &function = *m.probe;
    if (function.empty())
      function.push_back(function.CreateMachineBasicBlock());
    for (unsigned index = registers.size(); index < values.size(); ++index)
      registers.push_back(isRegister(index) ? function.getRegInfo().createVirtualRegister(classFor(index)) : Register());
    MachineInstrBuilder instr = BuildMI(&function.front(), DebugLoc(), desc);
    for (unsigned index = 0; index < values.size(); ++index)
      isRegister(index) ? instr.addReg(registers[index], getDefRegState(index < desc.getNumDefs())) : instr.addImm(values[index]);

    std::optional<Outcome> outcome;
    unsigned a = first, b = second;
    if (m.instrs->findCommutedOpIndices(*instr, a, b) && m.instrs->commuteInstruction(*instr, false, first, second) &&
        instr->getDesc().getNumOperands() == values.size()) {
      outcome = Outcome{instr->getOpcode(), {}};
      for (unsigned index = 0; outcome && index < values.size(); ++index) {
        const MachineOperand &operand = instr->getOperand(index);
        if (Register(operand.isReg() ? operand.getReg() : Register()) != registers[index == first ? second : index == second ? first : index])
          outcome.reset();
        else
          outcome->immediates.push_back(operand.isImm() ? operand.getImm() : 0);
      }
    }
    instr->eraseFromParent();
    return outcome;
  }

  Machine &m;
  const MCInstrDesc &desc;
  std::vector<Register> registers;
};

} // namespace

void writeCommutes(Machine &m, raw_ostream &out) {
  auto skipped = Skipped.find(m.triple.getArch());
  Regex isSkipped(skipped == Skipped.end() ? "^$" : skipped->second);
  out << "facts: {\"commutes\": [\n";
  for (unsigned opcode = TargetOpcode::GENERIC_OP_END + 1; opcode < m.instrs->getNumOpcodes(); ++opcode) {
    const MCInstrDesc &desc = m.instrs->get(opcode);
    if (!desc.isCommutable() || isSkipped.match(m.opcodeName(opcode)) || !m.appearsInMir(opcode))
      continue;
    Prober prober(m, opcode);
    // AVX-512 has thousands of forms. Only those that can save a copy are kept.
    bool onlyTied = m.triple.isX86() && m.instrs->getName(opcode).contains('Z');
    for (unsigned first = desc.getNumDefs(); first < desc.getNumOperands(); ++first)
      for (unsigned second = first + 1; second < desc.getNumOperands(); ++second)
        if (prober.isValue(first) && prober.isValue(second) && (!onlyTied || desc.getOperandConstraint(first, MCOI::TIED_TO) >= 0))
          if (std::optional<std::string> form = prober.form(first, second))
            out << "  " << *form << ",\n";
  }
  out << "]},\n";
}
