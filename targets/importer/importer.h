// What the parts of the importer share: LLVM's view of one subtarget, and helpers for writing RON.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <string>
#include <vector>

using namespace llvm;
using Words = std::vector<std::string>;

struct Machine {
  Machine(const std::string &triple, const std::string &cpu, const std::string &features);

  // A new, empty function.
  MachineFunction &function(CallingConv::ID convention = CallingConv::C);

  // Names as MIR spells them.
  std::string registerName(unsigned reg) const { return StringRef(registers->getName(reg)).lower(); }
  std::string className(const TargetRegisterClass *rc) const { return StringRef(registers->getRegClassName(rc)).lower(); }
  std::string opcodeName(unsigned opcode) const { return instrs->getName(opcode).str(); }

  // The class of an operand on this subtarget, if it has one.
  const TargetRegisterClass *operandClass(const MCInstrDesc &desc, unsigned index) const;

  // Opcodes that only the assembler and the encoder use never appear in MIR.
  bool appearsInMir(unsigned opcode) const;

  LLVMContext context;
  Triple triple;
  std::unique_ptr<TargetMachine> machine;
  std::unique_ptr<Module> module;
  std::unique_ptr<MachineModuleInfo> moduleInfo;
  MachineFunction *probe;
  const TargetSubtargetInfo *subtarget;
  const TargetRegisterInfo *registers;
  const TargetInstrInfo *instrs;
  std::map<std::string, unsigned> opcodes;
};

inline std::string quote(const std::string &text) { return '"' + text + '"'; }
inline std::string hex(LaneBitmask lanes) { return "0x" + utohexstr(lanes.getAsInteger(), true); }

inline const MCOperandInfo &operandInfo(const MCInstrDesc &desc, unsigned index) { return desc.operands().begin()[index]; }

// Each writes fields of a target file.
void writeRegisters(Machine &m, raw_ostream &out);
void writeOpcodes(Machine &m, raw_ostream &out);
void writeCommutes(Machine &m, raw_ostream &out);

// Writes LLVM's answers to questions about registers and classes, one a line, for tests to compare.
void writeAnswers(Machine &m, raw_ostream &out);
