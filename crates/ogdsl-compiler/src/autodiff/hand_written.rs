//! Links a hand-written `<name>_grad` to its forward operator, by the names of its lanes and attributes.

use itertools::Itertools;

use crate::diagnostic::Diagnostic;
use crate::ir::interface::{ArgumentSource, Attribute, Gradient, GradientKind, Interface, Lane, Signature};
use crate::ir::source_map::Location;
use crate::types::Scalar;

/// The relation of `backward` to `forward`, or `None` if `backward` takes no output gradient and is thus unrelated.
///
/// `location` is that of `backward`.
pub(crate) fn link_hand_written(
    forward: &Interface,
    backward: &Interface,
    location: Location,
) -> Result<Option<Gradient>, Diagnostic<Location>> {
    let lane_names = list_lane_names(forward);
    let find_source = |lane: &Lane| {
        // Rust prefixes an unused parameter with `_`, and a derived operator appends `_` to a name that is taken.
        let spellings = [&lane.name, lane.name.trim_start_matches('_'), lane.name.trim_end_matches('_')];
        spellings.iter().find_map(|spelling| lane_names.iter().find(|(name, _)| name == spelling)).map(|it| it.1)
    };
    let get_gradient_index =
        |source| if let ArgumentSource::OutputGradient(index) = source { Some(index) } else { None };
    let of_outputs = backward.inputs.iter().filter_map(find_source).filter_map(get_gradient_index).collect_vec();
    if of_outputs.is_empty() {
        return Ok(None);
    }

    let linker = Linker { forward, backward, location };
    let link_lane = |lane: &Lane| {
        let source = find_source(lane).ok_or_else(|| {
            let names = lane_names.iter().map(|(name, _)| name).join("`, `");
            linker.create_error(format!("its lane `{}` matches nothing", lane.name), format!("use one of `{names}`"))
        })?;
        linker.check_lane(lane, source).map(|()| source)
    };
    let attributes = backward.attributes.iter().map(|attribute| linker.link_attribute(attribute));
    let gradient = Gradient {
        forward: forward.name.clone(),
        kind: GradientKind::HandWritten,
        arguments: backward.inputs.iter().map(link_lane).chain(attributes).try_collect()?,
        of_outputs,
        of_inputs: linker.link_outputs()?,
    };
    linker.check_types(&gradient).map(|()| Some(gradient))
}

/// The names that a lane of the backward operator may have, each with the forward value that it then receives.
fn list_lane_names(forward: &Interface) -> Vec<(String, ArgumentSource)> {
    let inputs =
        forward.inputs.iter().enumerate().map(|(index, lane)| (lane.name.clone(), ArgumentSource::Input(index)));
    let outputs = forward.outputs.iter().enumerate();
    let returned = outputs.clone().filter(|(_, lane)| lane.in_place.is_none());
    let returned = returned.map(|(index, lane)| (lane.name.clone(), ArgumentSource::Output(index)));
    let gradients = outputs.filter(|&(index, _)| forward.signatures.iter().any(|it| it.outputs[index].has_gradient()));
    let gradients =
        gradients.map(|(index, lane)| (lane.get_output_gradient_name(), ArgumentSource::OutputGradient(index)));
    inputs.chain(returned).chain(gradients).collect()
}

struct Linker<'a> {
    forward: &'a Interface,
    backward: &'a Interface,
    location: Location,
}

impl Linker<'_> {
    fn create_error(&self, cause: String, hint: impl Into<String>) -> Diagnostic<Location> {
        let (backward, forward) = (&self.backward.name, &self.forward.name);
        Diagnostic::new(self.location, format!("`{backward}` is the backward operator of `{forward}`, but {cause}"))
            .with_hint(hint.into())
    }

    fn check_lane(&self, lane: &Lane, source: ArgumentSource) -> Result<(), Diagnostic<Location>> {
        if lane.in_place.is_some() {
            return Err(self.create_error(format!("its lane `{}` is `&mut`", lane.name), "take the lane by value"));
        }
        if !lane.optional && matches!(source, ArgumentSource::Input(index) if self.forward.inputs[index].optional) {
            let cause = format!("it requires the lane `{}`, which may be absent", lane.name);
            return Err(self.create_error(cause, "make the lane an `Option`"));
        }
        Ok(())
    }

    fn link_attribute(&self, attribute: &Attribute) -> Result<ArgumentSource, Diagnostic<Location>> {
        let list_keywords = |it: &Attribute| it.variants.iter().map(|variant| variant.keyword.clone()).collect_vec();
        let is_match = |other: &Attribute| {
            [&attribute.name, attribute.name.trim_start_matches('_')].contains(&other.name.as_str())
                && other.ty == attribute.ty
                && list_keywords(other) == list_keywords(attribute)
        };
        self.forward.attributes.iter().position(is_match).map(ArgumentSource::Attribute).ok_or_else(|| {
            let cause = format!("its attribute `{}` matches nothing", attribute.name);
            self.create_error(cause, "use the name and the type of an attribute of the forward operator")
        })
    }

    /// For each output of the backward operator, the index of the forward input whose gradient it is.
    fn link_outputs(&self) -> Result<Vec<usize>, Diagnostic<Location>> {
        let Self { forward, backward, .. } = self;
        let is_differentiable = |&index: &usize| forward.signatures.iter().any(|it| it.inputs[index].has_gradient());
        let candidates = (0..forward.inputs.len()).filter(is_differentiable).collect_vec();
        let names = candidates.iter().map(|&index| format!("grad_{}", forward.inputs[index].name)).collect_vec();
        let hint = format!("return variables with distinct names from `{}`", names.join("`, `"));
        let link_output = |(position, lane): (usize, &Lane)| {
            // The front end calls an output `out<position>` if it is an expression and not a variable.
            let is_unnamed = candidates.len() == 1 || lane.name.trim_end_matches('_') == format!("out{position}");
            let by_position = (is_unnamed && backward.outputs.len() == candidates.len()).then_some(position);
            let candidate = names.iter().position(|name| *name == lane.name).or(by_position);
            let cause = format!("its output `{}` is the gradient of no input", lane.name);
            candidate.map(|candidate| candidates[candidate]).ok_or_else(|| self.create_error(cause, &hint))
        };
        let of_inputs: Vec<_> = backward.outputs.iter().enumerate().map(link_output).try_collect()?;
        match of_inputs.iter().duplicates().next() {
            Some(&index) => {
                let cause = format!("it returns the gradient of `{}` twice", forward.inputs[index].name);
                Err(self.create_error(cause, hint))
            }
            None => Ok(of_inputs),
        }
    }

    /// Checks that the backward operator accepts the types of at least one signature of the forward operator.
    fn check_types(&self, gradient: &Gradient) -> Result<(), Diagnostic<Location>> {
        let list_argument_types = |signature: &Signature| {
            let get_type = |source: &ArgumentSource| match *source {
                ArgumentSource::OutputGradient(index) if !signature.outputs[index].has_gradient() => Some(Scalar::F32),
                ArgumentSource::OutputGradient(index) | ArgumentSource::Output(index) => Some(signature.outputs[index]),
                ArgumentSource::Input(index) => Some(signature.inputs[index]),
                ArgumentSource::Attribute(_) => None,
            };
            gradient.arguments.iter().filter_map(get_type).collect_vec()
        };
        let is_match = |(forward, backward): (&Signature, &Signature)| {
            // Autograd converts between float types, but not between real and complex.
            let is_gradient = |(&input, ty): (&usize, &Scalar)| {
                ty.has_gradient() && (*ty == Scalar::Complex) == (forward.inputs[input] == Scalar::Complex)
            };
            list_argument_types(forward) == backward.inputs
                && gradient.of_inputs.iter().zip(&backward.outputs).all(is_gradient)
        };
        if self.forward.signatures.iter().cartesian_product(&self.backward.signatures).any(is_match) {
            return Ok(());
        }
        let signature = &self.forward.signatures[0];
        let parameters = self.backward.inputs.iter().zip(list_argument_types(signature));
        let parameters = parameters.map(|(lane, ty)| format!("{}: {ty}", lane.name)).join(", ");
        let results = gradient.of_inputs.iter().map(|&input| signature.inputs[input]).join(", ");
        let hint = format!("it should take ({parameters}) and return ({results})");
        Err(self.create_error("its types match no signature of the forward operator".into(), hint))
    }
}
